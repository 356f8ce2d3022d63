import type { ChangePrint } from "./fingerprint.ts";

// What a follow-up may change is listed, and all else is refused. The guarded words overrule the lists.

const words = (list: string): RegExp => new RegExp(`(?:^|[^a-z])(?:${list})s?(?:[^a-z]|$)`, "i");

/** An argument of the resource or of one of its blocks. A map's key is the author's to choose, and says nothing. */
const argument = (...lists: string[]): RegExp =>
  new RegExp(`^(?:\\.\\w+\\[\\d+\\])*\\.(?:${lists.join("|")})(?:\\[\\d+\\])?$`);

/** Types that are all about who may do what, or where a name or a message leads. */
const guardedType = words(
  "iam|acl|access|role|policy|policies|permission|grant|binding|member|user|account|identity|secret|key|dns|route53|record|firewall|security|label|tag|metadata|channel",
);

const guardedPath = words(
  "service_?account|identity|principal|member|role|image|ami|script|command|user_?data|metadata|annotation|policy|policies|dns|selector",
);

const ofAnyProvider = [
  argument(
    "description|display_name",
    "(?:(?:total_)?(?:min|max)_|initial_)?node_count|(?:min|max|desired)_(?:size|capacity|replicas)|max_(?:surge|unavailable)",
    "machine_type|instance_(?:types?|class)|spot|preemptible|capacity_type|node_locations",
    "(?:disk|volume)_(?:type|size|size_gb)|allocated_storage|storage_class",
  ),
  /^\.timeouts(?:$|\.)/,
];

/** Another provider's label may pick a firewall or a route. */
const ofKnownCloud = [
  argument("tier"),
  /^\.boot_disk\[0\]\.initialize_params\[0\]\.(?:size|type)$/,
  // Deeper labels select other objects, and a list of tags picks firewall rules.
  /^(?:\.(?:node_config|settings)\[0\])?\.(?:(?:resource|user|effective|terraform)_)?labels(?:$|\.|\[")/,
  /^\.tags(?:_all)?(?:\.|\[")/,
];

/** Matched against `TYPE.ARGUMENT`. */
const ofDisk = /_(?:disk|volume)\.(?:size|type)$/;

/** Creating one of these fails if its name is taken. Any other name or place can aim at an object that exists. */
const ofNewObject =
  /_(?:bucket\.(?:name|bucket|location)|(?:node_pool|network|subnetwork|address|disk|instance)\.name|node_group\.node_group_name)$/;

export function isGuarded({ type }: ChangePrint): boolean {
  return guardedType.test(type);
}

/** Whether another value at this path is sure to be no grant, identity, image, script, metadata, policy or DNS value. */
export function isHarmless({ type, action }: ChangePrint, path: string, isOfCloud: boolean): boolean {
  if (action === "read" || guardedType.test(type) || guardedPath.test(path)) return false;
  // It only sits in the state, and what reads it is judged for itself.
  if (type === "terraform_data") return /^\.input(?:$|[.[])/.test(path);
  if (ofAnyProvider.some((pattern) => pattern.test(path))) return true;
  if (!isOfCloud) return false;
  const own = /^\.\w+$/.test(path) ? type + path : "";
  const isNew = action !== "update";
  return ofKnownCloud.some((pattern) => pattern.test(path)) || ofDisk.test(own) || (isNew && ofNewObject.test(own));
}
