// Writes src/api/schema.ts from the portal's OpenAPI fragments. Only the type check reads it.
import { readdir, readFile, writeFile } from "node:fs/promises";
import { URL } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";
import { parse } from "yaml";

const fragments = new URL("../src/portal/openapi/", import.meta.url);
const isTable = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

function merge(into, from) {
  for (const [key, value] of Object.entries(from)) {
    into[key] = isTable(value) && isTable(into[key]) ? merge(into[key], value) : value;
  }
  return into;
}

const description = {};
for (const name of (await readdir(fragments)).sort()) {
  merge(description, parse(await readFile(new URL(name, fragments), "utf8")));
}
description.paths = Object.fromEntries(
  Object.entries(description.paths).map(([path, item]) => [path.replace(/^\/api\/v1/, ""), item]),
);

const types = await openapiTS(description, { defaultNonNullable: false, silent: true });
await writeFile(new URL("src/api/schema.ts", import.meta.url), astToString(types));
