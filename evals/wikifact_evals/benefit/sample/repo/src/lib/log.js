export function logEvent(name, fields = {}) {
  process.stdout.write(JSON.stringify({ at: new Date(), name, ...fields }) + "\n");
}
