import type { SchemaFolder } from './reader.ts';

export interface SchemaText {
  path: string;
  text: string;
}

export function memoryFolder(files: readonly SchemaText[]): SchemaFolder {
  const texts = new Map(files.map(({ path, text }) => [path, text]));
  return {
    list: (extension) => [...texts.keys()].filter((path) => path.toLowerCase().endsWith(extension)),
    read: (path) => texts.get(path)!,
  };
}
