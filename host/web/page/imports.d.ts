// The files other than code that build.js lets the page import.

declare module "*.rb" {
  const text: string;
  export default text;
}

declare module "*.wat" {
  const text: string;
  export default text;
}

declare module "*.md" {
  const lab: { title: string; html: string };
  export default lab;
}
