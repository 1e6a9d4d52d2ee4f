import { useMe } from "../api";
import { PageHeader } from "../ui";

export default function Home() {
  const me = useMe();
  return <PageHeader title="Home" lede={`${me.user} on ${me.cluster}`} />;
}
