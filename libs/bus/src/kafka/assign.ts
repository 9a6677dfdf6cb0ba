export interface Applicant {
  memberId: string;
  /** Its topics, each with the number of partitions that it knows of. */
  topics: ReadonlyMap<string, number>;
}

/**
 * Deals each topic's partitions among the members that subscribe to it. Topics with the same subscribers are dealt
 * alike, so one key meets one member in all of them.
 */
export function assign(applicants: readonly Applicant[]): Map<string, Record<string, number[]>> {
  const sorted = applicants.toSorted((a, b) => (a.memberId < b.memberId ? -1 : 1));
  const shares = new Map(sorted.map(({ memberId }) => [memberId, {} as Record<string, number[]>]));
  for (const topic of new Set(sorted.flatMap(({ topics }) => [...topics.keys()]))) {
    const subscribers = sorted.filter(({ topics }) => topics.has(topic));
    const count = Math.max(...subscribers.map(({ topics }) => topics.get(topic)!));
    for (let partition = 0; partition < count; partition++) {
      (shares.get(subscribers[partition % subscribers.length]!.memberId)![topic] ??= []).push(partition);
    }
  }
  return shares;
}
