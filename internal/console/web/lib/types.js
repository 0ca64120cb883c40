// The shapes of the server's JSON, and of a page. Times that end in _ns are nanoseconds.

/**
 * @typedef {object} Visit What a page is drawn from.
 * @property {string} item The part of the address after the page's name.
 * @property {URLSearchParams} query
 * @property {Overview} overview
 * @property {AbortSignal} signal Fires when the user leaves.
 * @property {() => void} refresh
 */
/** @typedef {(visit: Visit) => Node | Promise<Node>} Page */

/** @typedef {{ name: string, check: string, stage: string, action: string }} Rail */
/** @typedef {{ protocol: string, host: string, has_key: boolean }} Provider */
/** @typedef {{ id: string, rails: Rail[], model: string, providers?: Provider[] }} Config */
/** @typedef {{ configs: Config[], broken?: string[], default: string, shadow: boolean }} Overview */

/** @typedef {{ input_tokens: number, output_tokens: number }} Usage */
/**
 * @typedef {{ kind: string, name: string, offset_ns: number, duration_ns: number, score: number, error?: string,
 *   check?: string, stage?: string, runs?: number, cached?: number, hit?: boolean, label?: string, reason?: string,
 *   action?: string, async?: boolean, model?: string, usage?: Usage, attributes?: Record<string, unknown> }} Step
 */
/**
 * @typedef {{ id: string, start: string, duration_ns: number, config_id: string, status: string, steps: Step[] | null,
 *   usage: Usage, protocol?: string, model?: string, rail?: string, error?: string, shadow?: boolean, unread?: string[],
 *   retries?: number }} Trace
 */
/** @typedef {{ role: string, parts?: { kind: string, name?: string, text?: string, cut?: boolean }[] }} Message */
/**
 * @typedef {Trace & { key?: string, content?: string, omitted?: number, received?: Message[], forwarded?: Message[],
 *   answered?: Message[], returned?: Message[] }} StoredTrace
 */
/**
 * @typedef {{ id: string, start: string, duration_ns: number, status: string, config_id: string, tokens: number,
 *   rail?: string, hits?: string[], model?: string, key?: string, shadow?: boolean, preview?: string }} Summary
 */
/** @typedef {Record<"configs" | "rails" | "models" | "keys", string[] | null>} Choices */

/** @typedef {{ role: string, text: string }} Turn */
/** @typedef {{ start: number, end: number, label: string, rail: string, action?: string }} Mark In code points. */
/**
 * @typedef {{ trace: Trace, texts: (Turn & { marks?: Mark[] })[], result: string, skipped?: Rail[], forwarded?: Turn[],
 *   failure?: string }} Outcome
 */

/**
 * @typedef {{ type?: string | string[], title?: string, description?: string, default?: unknown, enum?: unknown[],
 *   format?: string, minimum?: number, maximum?: number, items?: Schema, properties?: Record<string, Schema>,
 *   required?: string[], "x-visible"?: Condition }} Schema
 */
/** @typedef {{ key?: string, equals?: string, not?: Condition, all?: Condition[], any?: Condition[] }} Condition */
/** @typedef {{ name: string, doc: string, params?: Schema, configs?: string[] }} Check */
/** @typedef {{ yaml: string, problem?: string, refusal?: string, loads?: boolean }} Draft */

/**
 * @template T
 * @typedef {{ name: string, total: T, values: T[] }} Line
 */
/**
 * @typedef {{ starts: string[], step_ns: number, statuses: Line<number>[], blocks: Line<number>[],
 *   latency: Line<number>[], rail_time: Line<number>[], scores: Line<number[]>[] }} Charts
 */

export {};
