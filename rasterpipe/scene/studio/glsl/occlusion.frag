// How much of the sky the subjects hide from each place on the floor.

// For each column above the floor: its highest surface, and its lowest one's depth below `top`.
// Lengths are in sides of the floor.
uniform sampler2D columns;
uniform float top;
uniform float reach;

in vec2 v_square;
out vec4 result;

const int WAYS = 5, STEPS = 10;
const vec4 BANDS = vec4(0.0, 1.0, 2.0, 3.0);

// Which of four equally bright bands of the sky lie below a height at a distance.
vec4 below(float height, float away) {
    return clamp(4.0 * height * height / (height * height + away * away) - BANDS, 0.0, 1.0);
}

void main() {
    // The texels of each 4x4 block look different ways, and are averaged afterwards.
    ivec2 cell = ivec2(gl_FragCoord.xy) & 3;
    float turn = float(cell.x * 4 + cell.y) / 16.0;
    float lead = (float((cell.x * 5 + cell.y * 7 + cell.x * cell.y * 4) & 15) + 0.5) / 16.0;
    float hidden = 0.0;
    for (int way = 0; way < WAYS; way++) {
        float angle = (float(way) + turn) * (6.2831853 / float(WAYS));
        vec2 heading = vec2(cos(angle), sin(angle));
        vec4 blocked = vec4(0.0);
        for (int i = 0; i < STEPS; i++) {
            float part = (float(i) + lead) / float(STEPS), away = reach * part * part;
            vec2 column = textureLod(columns, v_square * 0.5 + 0.5 + heading * away, 0.0).xy;
            vec4 span = below(column.x, away * 0.8) - below(top - column.y, away * 1.25);
            blocked = max(blocked, span * (1.0 - part * part));
        }
        hidden += dot(blocked, vec4(0.25 / float(WAYS)));
    }
    result = vec4(hidden);
}
