import { spawnSync } from 'node:child_process';
import { chmodSync, closeSync, existsSync, openSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { processGrant } from 'peerward/grants';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { bubblewrapWorks, needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';

const hasBubblewrap = bubblewrapWorks();
const CHILD = join(import.meta.dirname, 'process-child.js');
const SLOW = { timeout: 300_000 };

beforeEach((context) => needs(context, hasBubblewrap, 'bubblewrap'));

const HELLO = `
import java.security.KeyStore;
import javax.net.ssl.*;

public class Hello {
  public static void main(String[] args) throws Exception {
    TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
    factory.init((KeyStore) null);
    int trusted = ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers().length;
    int keyBits = javax.crypto.Cipher.getMaxAllowedKeyLength("AES");
    java.util.logging.Logger.getGlobal().info("logged");
    System.out.println("trusts some: " + (trusted > 0) + ", long keys: " + (keyBits > 128));
  }
}`;

describe("the system's own", () => {
  function runner(context, programs, files = {}) {
    const allow = programs.map((name) => `/usr/bin/${name}`);
    for (const path of allow) needs(context, existsSync(path), path);
    const { run } = processGrant({ allow, root: folderWith(files), write: true, timeoutMs: SLOW.timeout });
    return (name, ...args) => run({ command: `/usr/bin/${name}`, args });
  }

  test('Java compiles and runs, with its trust store, policies and logging', SLOW, async (context) => {
    const run = runner(context, ['java', 'javac'], { 'Hello.java': HELLO });
    const stdout = 'trusts some: true, long keys: true\n';
    const greeted = { exit_code: 0, stdout, stderr: expect.stringContaining('INFO: logged') };
    expect(await run('java', 'Hello.java')).toMatchObject(greeted);
    expect(await run('javac', 'Hello.java')).toMatchObject({ exit_code: 0, stderr: '' });
    expect(await run('java', 'Hello')).toMatchObject(greeted);
  });

  test('Maven validates a project', SLOW, async (context) => {
    const names = '<groupId>a</groupId><artifactId>b</artifactId><version>1</version>';
    const pom = `<project><modelVersion>4.0.0</modelVersion>${names}</project>`;
    const run = runner(context, ['mvn'], { 'pom.xml': pom });
    const built = { exit_code: 0, stdout: expect.stringContaining('BUILD SUCCESS') };
    expect(await run('mvn', '--offline', '--batch-mode', 'validate')).toMatchObject(built);
  });

  test.for([
    ['python3', '-c', 'import mimetypes, sitecustomize; print(mimetypes.guess_type("a.deb"))'],
    ['perl', '-e', 'print grep { -r } map { "$_/Net/libnet.cfg" } @INC'],
    [
      'openssl',
      'req',
      '-new',
      '-newkey',
      'ed25519',
      '-nodes',
      '-keyout',
      '/dev/null',
      '-subj',
      '/CN=a',
      '-noout',
    ],
    ['fc-match', 'monospace'],
  ])('%s works as it does outside', SLOW, async ([name, ...args], context) => {
    const run = runner(context, [name]);
    const { status, stdout } = spawnSync(`/usr/bin/${name}`, args, { encoding: 'utf8', env: {} });
    needs(context, status === 0, `a complete ${name}`);
    expect(await run(name, ...args)).toMatchObject({ exit_code: 0, stdout });
  });
});

describe('among made-up settings', () => {
  const PUBLIC = {
    'etc/fonts/fonts.conf': '',
    'etc/java-99-openjdk/logging.properties': '# password=example',
    'etc/java-99-openjdk/security/java.security': '',
    'etc/maven/m2.conf': '',
    'etc/ssl/certs/authority.pem': '-----BEGIN CERTIFICATE-----',
    'share/maven/conf/toolchains.xml': '',
  };
  const SECRET = {
    'etc/fonts/closed/open.conf': '',
    'etc/fonts/owner-only.conf': '',
    'etc/java-98-closed/logging.properties': '',
    'etc/java-99-openjdk/management/jmxremote.password': '',
    'etc/java-99-openjdk/net.properties': 'http.proxyPassword = made-up',
    'etc/java-99-openjdk/security/server.jks': '',
    'etc/maven/settings.xml': '',
    'etc/perl/CPAN/Config.pm': '',
    'etc/ssl/certs/server.key': '',
    'etc/ssl/certs/with-key.pem': '-----BEGIN PRIVATE KEY-----',
    'etc/ssl/openssl.cnf': '[req]\r\ninput_password = made-up\r\n',
    'etc/ssl/private/server.pem': '',
    'share/maven/conf/settings.xml': '',
  };
  const inSandbox = (name) => (name.startsWith('share') ? `/usr/${name}` : `/${name}`);

  /** An outer bubblewrap puts the made-up folders in place of the machine's, for one host process. */
  function confined(script, ...readOnly) {
    const system = folderWith({ ...PUBLIC, ...SECRET });
    spawnSync('chmod', ['-R', 'a+rX', system]);
    for (const name of ['fonts/closed', 'fonts/owner-only.conf', 'java-98-closed'])
      chmodSync(join(system, 'etc', name), 0o700);
    symlinkSync('authority.pem', join(system, 'etc/ssl/certs/public.0'));
    symlinkSync('../private/server.pem', join(system, 'etc/ssl/certs/private.0'));
    const mounts = [
      '--dev-bind',
      '/',
      '/',
      '--bind',
      `${system}/etc`,
      '/etc',
      '--bind',
      `${system}/share`,
      '/usr/share',
    ];
    const host = [process.execPath, CHILD, folderWith(), script, ...readOnly];
    const { stdout, stderr } = spawnSync('bwrap', [...mounts, ...host], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });
    return (stdout + stderr).trim().split('\n');
  }

  test('a command sees the public ones, and no secret', SLOW, () => {
    const shown = [...Object.keys(PUBLIC).map(inSandbox), '/etc/ssl/certs/public.0'];
    const hidden = [...Object.keys(SECRET).map(inSandbox), '/etc/ssl/certs/private.0'];
    const script = `
      for path in ${[...shown, ...hidden].join(' ')}; do test -e $path && echo $path; done
      for path in /etc/fonts /usr/share/maven/conf; do test -w $path && echo writable $path; done`;
    expect(confined(script)).toEqual(shown);
  });

  test('a folder in readOnly is shown whole', SLOW, () => {
    const files = [
      '/etc/maven/settings.xml',
      '/etc/ssl/certs/server.key',
      '/usr/share/maven/conf/settings.xml',
    ];
    expect(confined(`ls ${files.join(' ')}`, '/etc/maven', '/etc/ssl', '/usr/share/maven')).toEqual(files);
  });
});

test.for([{}, { HOME: '/tmp/my home' }])(
  '/etc/passwd has the same home as HOME, with env %j',
  async (env) => {
    const { run } = processGrant({ allow: ['sh'], root: folderWith(), env });
    const { stdout } = await run({ command: 'sh', args: ['-c', 'getent passwd $(id -u) | cut -d: -f6'] });
    expect(stdout).toBe(`${env.HOME ?? '/tmp'}\n`);
  },
);

test('a command cannot use a file that the host inherited', SLOW, () => {
  const file = join(folderWith({ held: 'private' }), 'held');
  const descriptor = openSync(file, 'r+');
  onTestFinished(() => closeSync(descriptor));
  const stdio = ['ignore', 'pipe', 'inherit', ...Array(197).fill('ignore'), descriptor];
  const script = 'cat /proc/self/fd/200; echo changed > /proc/self/fd/200; echo done';
  const { stdout } = spawnSync(process.execPath, [CHILD, folderWith(), script], { stdio, encoding: 'utf8' });
  expect([stdout, readFileSync(file, 'utf8')]).toEqual(['done\n', 'private']);
});
