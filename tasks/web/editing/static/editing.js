export const views = {};

export async function addToReel(hit) {}
