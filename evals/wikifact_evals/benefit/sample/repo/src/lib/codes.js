import { randomInt } from "node:crypto";

const CODE_DIGITS = 7;
export const MAX_WRONG_CODES = 4;

export function newPickupCode() {
  return String(randomInt(10 ** CODE_DIGITS)).padStart(CODE_DIGITS, "0");
}
