// Which controls to show. The controller decides what is allowed, whatever is shown.
import { hasRole, useMe } from "../api";

export function useRights() {
  const me = useMe();
  const operates = hasRole(me, "operator");
  return {
    operates,
    administers: hasRole(me, "administrator"),
    manages: (condo: string | null) => operates || me.managed_condos.includes(condo ?? ""),
  };
}
