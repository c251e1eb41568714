import { enqueueAt } from "./queue.js";

export function startJobs() {
  enqueueAt("40 3 * * *", "return-expired-parcels");
  enqueueAt("*/20 * * * *", "send-reminders");
}
