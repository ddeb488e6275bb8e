// Asking the daemon whether anything has changed, which also keeps it from going idle.

import { call, hangUp } from "./api.js";

const PAUSE = 500;
const HIDDEN_PAUSE = 15_000;
const TRIES = 3;

export const live = { pulse: null };

/** Ends by calling `onLost` with "Gone" or "Locked". */
export async function watch({ onPulse, onChange, onTrouble, onLost }) {
  for (let failures = 0; ; await pause()) {
    try {
      const before = live.pulse;
      live.pulse = await call("pulse");
      failures = 0;
      onPulse(live.pulse);
      if (before?.moment !== live.pulse.moment && before) onChange();
    } catch (error) {
      if (error.kind === "Locked" || (error.kind === "Gone" && ++failures === TRIES)) {
        hangUp();
        return onLost(error.kind);
      }
      if (error.kind === "Gone") continue;
      live.pulse = { ...live.pulse, moment: null };
      onTrouble(error.message);
    }
  }
}

function pause() {
  return new Promise((resolve) => {
    document.onvisibilitychange = resolve;
    setTimeout(resolve, document.hidden ? HIDDEN_PAUSE : PAUSE);
  });
}
