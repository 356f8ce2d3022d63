import type { ChangePrint } from "./fingerprint.ts";

// What a follow-up may change is listed, and all else is refused. The guarded words overrule the lists.

const words = (list: string): RegExp => new RegExp(`(?:^|[^a-z])(?:${list})s?(?:[^a-z]|$)`, "i");
const names = (...lists: string[]): RegExp => new RegExp(`\\.(?:${lists.join("|")})$`);

/** Types that are all about who may do what, or where a name leads. */
const guardedType = words(
  "iam|acl|access|role|policy|policies|permission|grant|binding|member|user|account|identity|secret|key|dns|route53|record|firewall|security|label|tag|metadata",
);

const guardedPath = words(
  "service_?account|identity|principal|member|role|image|ami|script|command|user_?data|metadata|annotation|policy|policies|dns|selector",
);

const ofAnyType = [
  names(
    "description|display_name",
    "(?:(?:total_)?(?:min|max)_|initial_)?node_count|(?:min|max|desired)_(?:size|capacity|replicas)|max_(?:surge|unavailable)",
    "machine_type|instance_(?:types?|class)|tier|spot|preemptible|capacity_type|node_locations",
    "(?:disk|volume)_(?:type|size|size_gb)|allocated_storage|storage_class",
  ),
  /\.(?:(?:resource|user|effective|terraform)_)?labels(?:$|[.[])/,
  // A list of tags picks firewall rules, and a map only describes.
  /^\.tags(?:_all)?(?:$|\.|\[")/,
  /^\.timeouts(?:$|\.)/,
];

/** Elsewhere a name or a place can aim a resource at an object that exists. */
const standalone = /_(?:bucket|node_pool|network|subnetwork|topic|address|disk)$/;
const ofNewObject = /^\.(?:name|location|region|zone|size|ip_cidr_range)$/;

/** Whether another value at this path is sure to be no grant, identity, image, script, metadata, policy or DNS value. */
export function isHarmless({ type, action }: Pick<ChangePrint, "type" | "action">, path: string): boolean {
  if (guardedType.test(type) || guardedPath.test(path)) return false;
  // It only sits in the state, and what reads it is judged for itself.
  if (type === "terraform_data") return /^\.input(?:$|[.[])/.test(path);
  if (/\.tags\[\d/.test(path)) return false;
  const attribute = path.replace(/\[\d+\]$/, "");
  if (action !== "update" && standalone.test(type) && ofNewObject.test(attribute)) return true;
  return ofAnyType.some((pattern) => pattern.test(attribute));
}
