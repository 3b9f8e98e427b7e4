import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Refuses, in `files`, every import whose path matches `regex`. */
function layer(files, regex, message) {
  return { files, rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] } };
}

const FEATURES = '/(agent|bundle|cli|config|grants|graph|jobs|pools|receipts|registry|serve)/';

export default defineConfig(
  { ignores: ['**/dist', 'test/samples', 'test/peers/commonjs', 'scripts/peer-types/additions.d.ts'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{shared,peer,host,scripts}/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  layer(
    ['shared/**'],
    '/(host|peer)/|^node:(?!(crypto|buffer|util)$)',
    'shared/ does no I/O and imports neither side.',
  ),
  layer(['peer/**'], '/host/', 'peer/ imports only shared/.'),
  layer(
    ['peer/{guest,intelligence}/**'],
    '/host/|^node:',
    'Code inside the sandbox has no Node and no host.',
  ),
  layer(['host/**'], '/peer/', 'The host reaches peer/ only through a worker.'),
  layer(
    ['host/graph/{model,search}/**'],
    '^\\.\\./(?!model/|\\.\\./support/|\\.\\./\\.\\./shared/)',
    'The model and search import only shared/ and support/.',
  ),
  layer(['host/core/**'], FEATURES, 'core/ knows no feature.'),
  layer(['host/support/**'], `${FEATURES}|/core/`, 'support/ imports only shared/.'),
  layer(
    ['host/core/call/machine/**'],
    '^(?!\\./|(\\.\\./){4}shared/)',
    'The state machine imports only itself and shared/.',
  ),
  {
    files: ['host/core/call/machine/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        'Date',
        'performance',
        'process',
        'setImmediate',
        'setInterval',
        'setTimeout',
      ],
    },
  },
  layer(
    ['host/registry/proof/kernel/**'],
    '^(?!acorn$|\\./[\\w-]+\\.js$)',
    'The kernel imports only itself and the parser.',
  ),
);
