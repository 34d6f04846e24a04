// What passes between the page, its worker and answer.cpp. docs/formats.md describes the reports.

interface Machine { gpu: string; driver: string; os: string; arch: string; python: string; }
/** Without a file, it asks for the versions of `packages`. */
interface Question extends Partial<Machine> { file?: string; packages?: string[]; markdown?: boolean; }

interface NotedLine { line: number; cell: number | null; text: string; why: string; }
interface LogLines { lines: NotedLine[]; noise: NotedLine[]; }
interface Failure { error: { kind: string; message: string }; }
interface Finding { severity: string; summary: string; evidence: string[]; }
interface Diagnosis { summary: string; html: string; findings: Finding[]; facts: { log: LogLines | null; requirements?: { file: string } }; }
interface Build { version: string; fits: boolean; constraint: string | null; [field: string]: unknown; }
interface Versions {
  summary: string; fits: boolean; commands: string[]; notes: string[]; exit_code: number;
  recommended?: Build | null; builds?: Build[];
}
/** Some lines of a text, by their numbers, and whether the text goes on after the last of them. */
interface Excerpt { lines: Map<number, string>; goesOn: boolean; }

type Job = { question: Question; file?: File } | { file: File; around: number[] } | { warmUp: true; file?: undefined };
type Reply = { progress: number } | { answer: any } | { crash: string };

/** From Emscripten's engine.js. */
declare function startEngine(): Promise<{ FS: any; ccall(name: string, returns: string, types: string[], values: string[]): string }>;
