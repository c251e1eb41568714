import { config } from "./config.js";

const ATTEMPTS = 6;

export async function sendSms(providers, phone, text) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await providers[config.sms.provider](phone, text, config.sms.timeoutMs);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
    }
  }
}
