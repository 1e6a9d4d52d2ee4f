// Keeps one Chromium, and runs scenarios in it until its input ends. Each line of input is
// {"file", "scenario", "url", "facts"}, and is answered by a line {"result"} or {"error"}.
import { buildSync } from "esbuild";
import { createRequire } from "node:module";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath, URL } from "node:url";
import { compileFunction } from "node:vm";

function load(name) {
  const filename = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  const options = { bundle: true, platform: "node", packages: "external", write: false };
  const [{ text }] = buildSync({ entryPoints: [filename], ...options }).outputFiles;
  const module = {};
  compileFunction(text, ["module", "require"], { filename })(module, createRequire(filename));
  return module.exports;
}

const { launch, runScenario } = load("harness");
const browser = await launch();
for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  let answer;
  try {
    const scenario = load(order.file)[order.scenario];
    if (!scenario) throw new Error(`${order.file}.ts exports no ${order.scenario}`);
    answer = { result: (await runScenario(browser, scenario, order)) ?? null };
  } catch (error) {
    answer = { error: error.message };
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
await browser.close();
