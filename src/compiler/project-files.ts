/** All that the compiler sees of a project. Paths are relative to it, with forward slashes, and may start with `../`. */
export interface ProjectFiles {
  maps: { path: string; text: string }[];
  /** A backslash in the pattern escapes the next character. */
  glob(pattern: string): string[];
  /** Throws UserError. */
  read(path: string): string;
}
