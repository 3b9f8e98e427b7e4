/**
 * Decides which of the system's settings a confined command sees. Programs under /usr need some files of /etc, which
 * also holds keys and passwords. So a file is shown only if it is listed here, every user may read it, and it does
 * not look like a secret.
 * @module
 */
import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { matcherOf } from '../../support/wildcard.js';

/** An option of bubblewrap, whose last word is the path inside the sandbox. */
export type Mount = string[];

const JAVA = [
  '*.properties',
  'jfr',
  'jvm*.cfg',
  'psfont.properties.ja',
  'security/*.certs',
  'security/*.policy',
  'security/java.security',
  'security/nss.cfg',
  'security/policy',
  'security/public_suffix_list.dat',
];

/** The files and folders to show, under the folder that holds them. `*` matches any part of one name. */
const PUBLIC_SETTINGS: Record<string, string[]> = {
  '/etc': [
    ...['alternatives', 'debian_version', 'ld.so.cache', 'ld.so.conf', 'ld.so.conf.d', 'os-release'],
    ...['group', 'nsswitch.conf'],
    ...['gai.conf', 'host.conf', 'hosts', 'protocols', 'resolv.conf', 'services'],
    ...['ca-certificates', 'crypto-policies', 'ssl/cert.pem', 'ssl/certs', 'ssl/openssl.cnf'],
    ...['locale.alias', 'localtime', 'timezone'],
    ...['fonts', 'groff', 'ImageMagick-*', 'magic', 'mime.types', 'papersize', 'terminfo', 'X11/rgb.txt'],
  ],
  '/etc/java*': JAVA,
  '/etc/java/*/*/*': JAVA,
  '/etc/maven': ['logging', 'm2.conf', 'toolchains.xml'],
  '/etc/perl': ['Net/libnet.cfg', 'sitecustomize.pl', 'XML/SAX'],
  '/etc/pki': ['ca-trust', 'java/cacerts', 'tls/cert.pem', 'tls/certs', 'tls/openssl.cnf'],
  '/etc/python3*': ['debian_config', 'sitecustomize.py'],
};

/** Where a JDK or Maven that is not the distribution's own keeps the settings that would otherwise be in /etc. */
const SETTINGS_UNDER_USR = ['/usr/lib/jvm/*/conf/management', '/usr/share/maven/conf'];

const SECRET_NAME = /\.(?:jks|key|keystore|p12|password|pfx)$|^settings.*\.xml$/i;

/** Files of these kinds are usually public, but can hold a private key or a password. */
const SEARCHED_NAME = /\.(?:cnf|crt|pem|properties)$/i;

/** OpenSSL's stock file sets `challengePassword` to a prompt, and `secret` to the password of a public demo. */
const SECRET_TEXT = [
  /PRIVATE KEY-----/,
  /^[ \t]*(?!challenge)[\w.-]*(?:password|\bpin)[ \t]*[=:][ \t]*\S/im,
  /^[ \t]*secret[ \t]*=[ \t]*pass:(?!insta\b)/m,
];

const PASSWD_FIELDS = 7;
const UID_FIELD = 2;
const HOME_FIELD = 5;

const OTHERS_READ = 0o004;
const OTHERS_SEARCH = 0o001;

/** A path that is missing, or that the host's user cannot open, results in `fallback`. */
function attempt<Result>(read: () => Result, fallback: Result): Result {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function isOpenFolder(path: string): boolean {
  const stats = attempt(() => statSync(path, { throwIfNoEntry: false }), undefined);
  return stats !== undefined && stats.isDirectory() && (stats.mode & OTHERS_SEARCH) !== 0;
}

function namesIn(folder: string, pattern: string): string[] {
  if (!pattern.includes('*')) return [pattern];
  return attempt(() => readdirSync(folder), []).filter(matcherOf(pattern));
}

/** The paths under `start` that `pattern` may name. It does not enter a folder that is closed to other users. */
function expand(start: string, pattern: string): string[] {
  let paths = [start];
  for (const part of pattern.split('/').filter(Boolean)) {
    const folders = paths.filter(isOpenFolder);
    paths = folders.flatMap((folder) => namesIn(folder, part).map((name) => join(folder, name)));
  }
  return paths;
}

function looksSecret(file: string): boolean {
  if (SECRET_NAME.test(basename(file))) return true;
  if (!SEARCHED_NAME.test(file)) return false;
  const text = readFileSync(file, 'latin1');
  return SECRET_TEXT.some((pattern) => pattern.test(text));
}

interface PublicPart {
  /** Whether nothing had to be left out. */
  isWhole: boolean;
  mounts: Mount[];
}

const NOTHING: PublicPart = { isWhole: false, mounts: [] };

function whole(path: string): PublicPart {
  return { isWhole: true, mounts: [['--ro-bind-try', path, path]] };
}

function publicPartOfFolder(folder: string): PublicPart {
  const entries = readdirSync(folder, { withFileTypes: true });
  const pathsOf = (areLinks: boolean): string[] =>
    entries.filter((entry) => entry.isSymbolicLink() === areLinks).map(({ name }) => join(folder, name));
  const parts = pathsOf(false).map(publicPart);
  if (parts.every(({ isWhole }) => isWhole)) return whole(folder);
  // A link stays a link, so it leads only to what the command can see anyway.
  const links = pathsOf(true).map((link) => ['--symlink', readlinkSync(link), link]);
  return { isWhole: false, mounts: [...parts.flatMap(({ mounts }) => mounts), ...links] };
}

function publicPart(path: string): PublicPart {
  return attempt(() => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || (stats.mode & OTHERS_READ) === 0) return NOTHING;
    if (stats.isFile()) return looksSecret(path) ? NOTHING : whole(path);
    return isOpenFolder(path) ? publicPartOfFolder(path) : NOTHING;
  }, NOTHING);
}

/** Mounts that show the public settings in /etc. */
export function etcMounts(): Mount[] {
  const paths = Object.entries(PUBLIC_SETTINGS).flatMap(([folders, patterns]) =>
    expand('/', folders).flatMap((folder) => patterns.flatMap((pattern) => expand(folder, pattern))),
  );
  return paths.flatMap((path) => publicPart(path).mounts);
}

/** Mounts that cover each folder of settings under /usr that holds a secret, and show the rest of it again. */
export function usrMounts(): Mount[] {
  const folders = SETTINGS_UNDER_USR.flatMap((pattern) => expand('/', pattern));
  const isReal = (folder: string): boolean => attempt(() => realpathSync.native(folder), '') === folder;
  return folders.filter(isReal).flatMap((folder) => {
    const { isWhole, mounts } = publicPart(folder);
    return isWhole ? [] : [['--tmpfs', folder], ...mounts];
  });
}

/**
 * The text of a command's /etc/passwd. Java and ssh look for the user's home there and ignore `HOME`, so the entry of
 * the host's user gets the command's `home`. The user's real home is hidden.
 */
export function passwdWithHome(home: string): string {
  const text = attempt(() => readFileSync('/etc/passwd', 'utf8'), '');
  if (/[:\n]/.test(home)) return text;
  const uid = String(process.getuid?.());
  const withHome = (line: string): string => {
    const fields = line.split(':');
    return fields.length === PASSWD_FIELDS && fields[UID_FIELD] === uid
      ? fields.with(HOME_FIELD, home).join(':')
      : line;
  };
  return text.split('\n').map(withHome).join('\n');
}
