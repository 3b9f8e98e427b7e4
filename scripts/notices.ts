/**
 * Lists the packages that are built into `dist/`, rather than installed beside it: their licences as text,
 * and their versions as a CycloneDX bill of materials.
 * @module
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Packages whose published files already hold a copy of another, which no metafile shows. */
const COPIES: Record<string, string> = { 'node_modules/@dagrejs/dagre': 'node_modules/@dagrejs/graphlib' };

/** The peers' type declarations are derived from these. */
export const DECLARATION_PACKAGES = ['node_modules/@types/node', 'node_modules/typescript'];

interface Manifest {
  name: string;
  version: string;
  license: string;
}

function manifestIn(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;
}

function sortedOnce(folders: string[]): string[] {
  return [...new Set(folders)].sort();
}

/** The folders of the packages that have code in a build's output. */
export function packagesIn({ outputs }: Metafile): string[] {
  const inputs = Object.values(outputs).flatMap((output) => Object.entries(output.inputs));
  const used = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0);
  const folders = used.flatMap(([file]) => PACKAGE_FOLDER.exec(file)?.[0] ?? []);
  return sortedOnce([...folders, ...folders.flatMap((folder) => COPIES[folder] ?? [])]);
}

function noticeOf(folder: string): string {
  const { name } = manifestIn(folder);
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (licence === undefined) throw new Error(`${name} is bundled, but has no licence file`);
  return `${name}\n\n${readFileSync(join(folder, licence), 'utf8').trim()}\n`;
}

export function noticesFor(folders: string[]): string {
  return sortedOnce(folders).map(noticeOf).join('\n---\n\n');
}

function componentIn(folder: string): { 'bom-ref': string } & Record<string, unknown> {
  const { name, version, license } = manifestIn(folder);
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
  return { type: 'library', 'bom-ref': purl, name, version, purl, licenses: [{ license: { id: license } }] };
}

/** Takes the package folders of each part of `dist/`. It writes no time or serial number, so builds are repeatable. */
export function billOfMaterials(parts: Record<string, string[]>): string {
  const peerward = componentIn('.');
  const components = sortedOnce(Object.values(parts).flat()).map((folder) => {
    const locations = Object.keys(parts).filter((part) => parts[part]?.includes(folder));
    return { ...componentIn(folder), evidence: { occurrences: locations.map((location) => ({ location })) } };
  });
  const bom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: peerward },
    components,
    dependencies: [{ ref: peerward['bom-ref'], dependsOn: components.map((each) => each['bom-ref']) }],
  };
  return `${JSON.stringify(bom, undefined, 2)}\n`;
}
