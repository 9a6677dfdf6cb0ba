// The version is pinned: 1.6, which brings its own types, crashes Node 20 as it loads.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on a range of an open file. False if another descriptor holds it. */
  export function tryLock(fd: number, offset: number, length: number): boolean;
}
