// The parts of the API's answers that the console reads. /api/v1/openapi.json has them whole.

type Role = "viewer" | "moderator" | "owner";
type Team = "free" | "red" | "blue" | "spectator" | "connecting";
type TeamScores = { red: number; blue: number } | null;
type Child = Node | string | false | null | undefined;

interface Me { name: string; role: Role }
interface Done { output: string }
interface Who { slot: number; serial: number; name: string; name_raw: string; bot: boolean }

interface Status {
  hostname: string; hostname_raw: string; version: string; uptime_seconds: number; game: string;
  map: string | null; gametype: number; state: "idle" | "warmup" | "playing" | "intermission";
  clock_seconds: number; timelimit: number; fraglimit: number; capturelimit: number;
  team_scores: TeamScores; people: number; bots: number; max_players: number; draining: boolean;
  last_event: number;
}

interface Player extends Who {
  team: Team; score: number; ping: number | null; loss: number | null; address?: string; muted?: boolean;
}

interface Participant extends Who {
  team: Team; score: number; kills: number; deaths: number; weapons: Record<string, number>; left: boolean;
}

interface MatchReport {
  id: string; map: string; gametype: number; ended: string; seconds: number; completed: boolean;
  warmup: boolean; team_scores: TeamScores; kills: number; players: Participant[]; demos: string[];
}

type GameEvent = { id: number; time: string } & (
  | { type: "join"; player: Who; address?: string }
  | { type: "leave"; player: Who; reason: string }
  | { type: "rename"; player: Who; old_name: string }
  | { type: "team"; player: Who; team: Team }
  | { type: "chat"; player: Who; text: string; team_only: boolean }
  | { type: "kill"; killer: Who | null; victim: Who; weapon: string }
  | { type: "match_start"; map: string }
  | { type: "match_end"; report: MatchReport }
  | { type: "admin"; by: string; action: string; player?: string; address?: string; detail?: string }
  | { type: "missed"; count: number | null }
);

interface Sample { time: number; people: number; bots: number; frame_ms: number; late_frames: number }
interface LogLine { id: number; time: string; level: string; text: string }
interface Sanction { id: string; kind: string; target: string; until: string | null; name: string; by: string; reason: string }

interface Setting {
  name: string; value: string; pending: string | null; default: string; label: string; help: string;
  allowed: string; choices: string[]; secret: boolean; read_only: boolean;
}

/** A tab of the console. `refresh` runs when it is shown, and then every `interval` milliseconds. */
interface View { root: HTMLElement; refresh?: () => Promise<void>; interval?: number; hear?: (event: GameEvent) => void }
