import js from '@eslint/js';
import ts from 'typescript-eslint';

const globals = { console: 'readonly', process: 'readonly', setTimeout: 'readonly' };

export default [
  { ignores: ['.func', 'build'] },
  { ...js.configs.recommended, languageOptions: { sourceType: 'commonjs', globals } },
  ...ts.configs.strict.map((config) => ({ ...config, files: ['**/*.ts'] })),
];
