/** Each role prefers its own work, and can stand in for the other roles of its group. */
const GROUPS = [
  { documents: 3, logs: 3 },
  { aggregation: 2, reports: 2, resources: 2 },
];

/** Each agent owns the folder that bears its name. */
export const AGENTS = GROUPS.flatMap((group) =>
  Object.entries(group).flatMap(([role, count]) =>
    Array.from({ length: count }, (_, index) => ({
      name: `${role}-${index + 1}`,
      role,
      capabilities: Object.keys(group),
    })),
  ),
);

/** It takes its time over each task like the others, and then fails it. */
export const FAILING = 'logs-2';
