import { collect, dropOff } from "./parcels.js";

const routes = {
  "GET /alive": () => ({ ok: true }),
  "POST /v3/parcels": dropOff,
  "POST /v3/pickups": collect,
};

export async function dispatch(request, response) {
  const handler = routes[`${request.method} ${request.url}`];
  try {
    response.statusCode = handler ? 200 : 404;
    response.end(JSON.stringify(await handler?.(request)));
  } catch (error) {
    response.statusCode = error.status ?? 500;
    response.end(JSON.stringify({ error: error.message }));
  }
}
