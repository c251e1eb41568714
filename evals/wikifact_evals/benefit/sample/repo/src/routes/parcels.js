import { MAX_WRONG_CODES, newPickupCode } from "../lib/codes.js";
import { ApiProblem } from "../lib/errors.js";
import { logEvent } from "../lib/log.js";
import { MAX_GRAMS } from "../lib/sizes.js";

export async function dropOff({ db, body, headers }) {
  if (!(await db.isCourier(headers["x-depot-token"]))) throw new ApiProblem(401, "unknown_courier");
  if (body.grams > MAX_GRAMS[body.size]) throw new ApiProblem(422, "too_heavy");
  const compartment = await db.freeCompartment(body.locker, body.size);
  if (!compartment) throw new ApiProblem(409, "locker_full");
  logEvent("parcel_dropped", { locker: body.locker });
  return db.storeParcel(compartment, body.phone, newPickupCode());
}

export async function collect({ db, body }) {
  const parcel = await db.parcel(body.parcel);
  if (parcel.wrong_codes >= MAX_WRONG_CODES) throw new ApiProblem(423, "blocked");
  if (parcel.pickup_code !== body.code) {
    await db.countWrongCode(parcel);
    throw new ApiProblem(403, "wrong_code");
  }
  return db.release(parcel);
}
