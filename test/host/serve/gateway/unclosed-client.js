import { connect } from 'peerward/gateway';

const [socket, key] = process.argv.slice(2);
const client = connect(socket, { client: 'app', key: Buffer.from(key, 'hex') });
client.call('shop.echo', 'answered').then(({ value }) => console.log(value));
