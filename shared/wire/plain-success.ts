export { recognisePlainSuccess } from './plain-messages.js';
