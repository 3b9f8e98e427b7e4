/** What a config is called, where no `--config` names it. */
export const CONFIG_NAMES = ['peerward.yaml', 'peerward.yml', 'peerward.json'];
