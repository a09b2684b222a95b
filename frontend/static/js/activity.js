/** Tells the site that a paid worker is active, so that they keep their place. If it is lost, they are told at once. */

const QUIET_MS = 60_000;
const address = `/work/${new URLSearchParams(location.search).get("pass")}/`;
let toldAt = Date.now();

async function report() {
  if (Date.now() - toldAt < QUIET_MS) return;
  toldAt = Date.now();
  const response = await fetch(`${address}active/`, { method: "POST" }).catch(() => null);
  if (response?.status === 409) location.assign(address);
}

for (const type of ["pointerdown", "keydown", "wheel"]) addEventListener(type, report, { capture: true, passive: true });
addEventListener("focus", report);
