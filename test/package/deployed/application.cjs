/* eslint-disable @typescript-eslint/no-require-imports -- an application that uses `require` is what is tested */
require('./tasks.cjs')(require('peerward'));
