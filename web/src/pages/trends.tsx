import { useWholeList } from "../api";
import { TrendCharts } from "../fleet/trend-charts";
import { useQuery } from "../frame/router";
import { DAY, HOUR } from "../lib/format";
import { PageHeader, Select, Tabs } from "../ui";

const periods = [
  { id: "hour", label: "Hour", seconds: HOUR },
  { id: "day", label: "Day", seconds: DAY },
  { id: "week", label: "Week", seconds: 7 * DAY },
  { id: "month", label: "30 days", seconds: 30 * DAY },
  { id: "year", label: "Year", seconds: 365 * DAY },
];

export default function Trends() {
  const [period, setPeriod] = useQuery("period", "week");
  const [name, setName] = useQuery("of");
  const partitions = useWholeList("/partitions").data?.items;
  const choices = [
    { value: "", label: "The whole cluster" },
    ...(partitions ?? []).map((each) => ({
      value: each.name,
      label: `${each.condo ? "Condo" : "Partition"} ${each.name}`,
    })),
  ];
  const isCondo = partitions?.some((each) => each.condo === name);
  const period_s = periods.find(({ id }) => id === period)?.seconds ?? 7 * DAY;
  return (
    <>
      <PageHeader
        title="Utilisation"
        lede="How much of the cluster jobs held, and how long they waited."
      >
        <Select bare label="Of" choices={choices} value={name} onChange={setName} />
      </PageHeader>
      <Tabs label="Period" tabs={periods} value={period} onChange={setPeriod} />
      <TrendCharts period_s={period_s} {...(isCondo ? { condo: name } : { partition: name })} />
    </>
  );
}
