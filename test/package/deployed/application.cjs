require('./tasks.cjs')(require('peerward'));
