export type Cloud = { id: string };
