// Heaviest parcel for each compartment, in grams.
export const MAX_GRAMS = { small: 2000, medium: 9000, large: 23000 };
