import { readFileSync } from "node:fs";

const load = (name) => JSON.parse(readFileSync(`config/${name}.json`, "utf8"));
const overrides = process.env.NODE_ENV === "production" ? load("production") : {};

export const config = Object.fromEntries(
  Object.entries(load("default")).map(([key, value]) => [key, { ...value, ...overrides[key] }]),
);
