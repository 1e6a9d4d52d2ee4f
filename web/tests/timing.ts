// For bench/portal.
import type { Visit } from "./harness";

/** Seconds from asking for everyone's jobs until their rows are drawn, with nothing cached. */
export async function timeJobList({
  page,
  logIn,
  newPage,
  facts,
}: Visit<{ token: string; runs?: number }>) {
  await logIn(facts, page, "/tokens");
  const storageState = await page.context().storageState();
  await page.close();
  const seconds: number[] = [];
  while (seconds.length < (facts.runs ?? 5)) {
    const fresh = await newPage({ storageState });
    await fresh.goto("/jobs?whose=all", { waitUntil: "commit" });
    const drawn = await fresh.waitForFunction(
      () => document.querySelector("tbody tr") && performance.now(),
    );
    seconds.push(Number(await drawn.jsonValue()) / 1000);
    await fresh.context().close();
  }
  return seconds;
}
