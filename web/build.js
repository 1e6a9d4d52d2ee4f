// Bundles the pages: node build.js FOLDER
// It writes index.html, and the rest in assets/ under names that change with their contents.
import { build } from "esbuild";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

if (process.argv.length !== 3) {
  process.stderr.write("usage: node build.js FOLDER\n");
  process.exit(2);
}
const here = dirname(fileURLToPath(import.meta.url));
const folder = resolve(process.argv[2]);
const assets = join(folder, "assets");

await rm(assets, { recursive: true, force: true });
await mkdir(assets, { recursive: true });
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: ["src/main.tsx", "src/icon.svg"],
  outdir: assets,
  publicPath: "/assets",
  entryNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});

const address = (path) => `/assets/${basename(path)}`;
const outputs = Object.entries(metafile.outputs);
const [script, main] = outputs.find(([, output]) => output.entryPoint === "src/main.tsx");
const [icon] = outputs.find(([path]) => path.endsWith(".svg"));

// The first sheet holds the rules of every page, so those of single pages are never asked for.
for (const [path] of outputs) {
  if (path.endsWith(".css") && path !== main.cssBundle) await rm(resolve(here, path));
}

const links = [
  `<link rel="icon" href="${address(icon)}" />`,
  `<link rel="stylesheet" href="${address(main.cssBundle)}" />`,
  ...main.imports
    .filter(({ kind }) => kind === "import-statement")
    .map(({ path }) => `<link rel="modulepreload" href="${address(path)}" />`),
  `<script type="module" src="${address(script)}"></script>`,
];
const page = await readFile(join(here, "src/index.html"), "utf8");
await writeFile(join(folder, "index.html"), page.replace("<!-- assets -->", links.join("\n    ")));
