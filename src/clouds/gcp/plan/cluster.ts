export type ClusterRef = { project: string; location: string; name: string };

export function clusterKey({ project, location, name }: ClusterRef): string {
  return `projects/${project}/locations/${location}/clusters/${name}`;
}

export function poolKey(cluster: ClusterRef, name: string): string {
  return `${clusterKey(cluster)}/nodePools/${name}`;
}
