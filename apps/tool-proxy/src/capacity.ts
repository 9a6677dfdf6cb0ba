const MOST_CALLS = 20_000;
/** The rest is for idle connections, the servers and whatever else the process opens. */
const SHARE_OF_FILES = 0.75;

/** Each call may hold a connection, and a process that ran out of them would fail calls and lose its servers. */
export function callsAtOnce(openFiles: number | string | undefined): number {
  return typeof openFiles === 'number' ? Math.min(MOST_CALLS, Math.floor(openFiles * SHARE_OF_FILES)) : MOST_CALLS;
}

/** A number, `unlimited`, or undefined on a system that has no such limit. */
export function openFilesLimit(): number | string | undefined {
  // Otherwise the report looks up the name of every socket's peer.
  Object.assign(process.report, { excludeNetwork: true });
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft: number | string } } };
  return report.userLimits?.open_files?.soft;
}
