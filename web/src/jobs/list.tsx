// What the job list and the history both are: tabs, filters, and a page of jobs.
import type { ComponentChildren, ComponentProps } from "preact";
import type { Resource, Schemas } from "../api";
import { Card, Paged, type Paging } from "../ui";
import type { useJobFilters } from "./filters";
import { JobTable } from "./job";

export function JobList(
  props: Omit<ComponentProps<typeof JobTable>, "jobs"> & {
    jobs: Resource<Schemas["JobList"]>;
    paging: Paging;
    filters: ReturnType<typeof useJobFilters>;
    /** Controls that follow the filters. */
    children: ComponentChildren;
  },
) {
  const { jobs, paging, filters, children, ...table } = props;
  return (
    <>
      {filters.tabs(jobs.data?.counts)}
      <Card
        flush
        actions={
          <>
            {filters.controls}
            {children}
          </>
        }
      >
        <Paged resource={jobs} paging={paging}>
          {(items) => <JobTable {...table} jobs={items} />}
        </Paged>
      </Card>
    </>
  );
}
