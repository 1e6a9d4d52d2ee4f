import { useApi } from "../api";
import { relative, timeOf } from "../lib/format";
import { Card, Empty, Loaded, Pager, usePaging } from "../ui";

export function NoticesCard() {
  const paging = usePaging(5);
  const notices = useApi("/notices", { query: paging.query }, { notices: true });
  return (
    <Card flush title="Notices">
      <Loaded resource={notices}>
        {(list) => (
          <>
            {list.items.length === 0 && (
              <Empty icon="done" title="No notices">
                Word of purges, quotas and maintenance arrives here.
              </Empty>
            )}
            <div class="entries">
              {list.items.map(({ number, time, subject, text }) => (
                <details key={number} class="letter">
                  <summary>
                    {subject} <span class="muted small nowrap">{relative(timeOf(time))}</span>
                  </summary>
                  <p>{text || "There is no more to it."}</p>
                </details>
              ))}
            </div>
            <Pager paging={paging} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
