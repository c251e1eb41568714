export const schedules = [];

// Schedules are cron lines, in UTC.
export function enqueueAt(cron, job) {
  schedules.push({ cron, job });
}
