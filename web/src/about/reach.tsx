// Which nodes reach which file systems. Each file system is a line that runs down from its box, and
// each kind of node a line that crosses them, with a dot at those it reaches. It is also a table.
import type { Schemas } from "../api/client";
import { bytes, plural } from "../lib/format";
import { Icon } from "../ui";

export function ReachDiagram({ storage, reach }: Pick<Schemas["About"], "storage" | "reach">) {
  const colour = (column: number) => ({ "--wire": `var(--series-${(column % 6) + 1})` });
  return (
    <div class="table-scroll" tabIndex={0}>
      <table class="reach" aria-label="Which nodes reach which file systems">
        <thead>
          <tr>
            <td />
            {storage.map(({ name, type, size_bytes }, column) => (
              <th key={name} scope="col" style={colour(column)}>
                <div class="reach-box">
                  <Icon name="storage" />
                  <strong>{name}</strong>
                  <span class="small muted wide-only">
                    {[type, size_bytes > 0 && bytes(size_bytes)].filter(Boolean).join(" · ")}
                  </span>
                </div>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {reach.map((group) => (
            <tr key={group.nodes}>
              <th scope="row">
                <div class="reach-box">
                  <strong>{group.label}</strong>
                  <span class="small muted clip" title={group.nodes}>
                    {plural(group.count, "node")}
                    <span class="wide-only">: {group.nodes}</span>
                  </span>
                </div>
              </th>
              {storage.map(({ name }, column) => {
                const reaches = group.filesystems.includes(name);
                return (
                  <td key={name} style={colour(column)}>
                    <span class={reaches ? "reach-joint" : "reach-gap"}>
                      <Icon name={reaches ? "check" : "close"} />
                      <span class="unseen">{reaches ? "Reaches it" : "Does not reach it"}</span>
                    </span>
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
