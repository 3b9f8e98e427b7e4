/**
 * Lets a plain JavaScript script run where esbuild is not installed. `wrapScript` takes only a quick look, and asks
 * for a build of any script that might need one, even for the word "import" in a comment. This file looks closely.
 * @module
 */
import { wrapScript } from './stored.js';
import { parseScript } from './syntax/parse.js';
import { type Place, placesIn, typeArgumentsOf } from './syntax/tree.js';

/** A script is parsed on the application's thread, so a longer one is left to need esbuild. */
const MAX_PARSED_LENGTH = 256 * 1024;

function usesModules({ node }: Place): boolean {
  if (node.type !== 'CallExpression') return /^(?:Import|Export)/.test(node.type);
  return node.callee.type === 'Identifier' && node.callee.name === 'require';
}

/** The script's bundle, unless the script needs a build. */
export async function bundleIfPlain(script: string): Promise<string | undefined> {
  if (script.length > MAX_PARSED_LENGTH) return undefined;
  const { bundle } = wrapScript(script);
  const asJavaScript = await parseScript(bundle, 'js');
  if ('problem' in asJavaScript || placesIn(asJavaScript).some(usesModules)) return undefined;
  // TypeScript's `f<T>(x)` is valid JavaScript too, where it is two comparisons.
  const asTypeScript = await parseScript(bundle, 'ts');
  const differs =
    !('problem' in asTypeScript) && placesIn(asTypeScript).some(({ node }) => typeArgumentsOf(node));
  return differs ? undefined : bundle;
}
