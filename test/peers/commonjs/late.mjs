export const ready = await Promise.resolve('late');
