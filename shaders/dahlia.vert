#version 330 core
// Rolls a square into a petal. Inner petals are short, upright and tightly rolled.

uniform mat4 u_model;
uniform mat4 u_view_projection;
uniform int u_petals;

in vec2 in_uv;
out vec3 v_position;
out vec3 v_normal;
out vec2 v_petal;  // Across from -1 to 1, and along from 0 to 1.
flat out float v_age;

const float GOLDEN_ANGLE = 2.39996323;

vec3 petal(vec2 at, float age) {
    float width = (0.035 + 0.12 * age) * sin(3.0 * (0.1 + 0.9 * at.y * at.y) + 0.1);
    float roll = mix(2.2, 1.1, age * at.y);
    vec2 section = width * vec2(sin(roll * at.x), 1.0 - cos(roll * at.x)) / sqrt(roll);
    float reach = 0.1 + 0.42 * age;
    float tilt = mix(1.75, -0.05, pow(age, 0.75));
    vec2 along = vec2(cos(tilt), sin(tilt));
    vec2 root = vec2(0.02 + 0.36 * age, 0.3 * (1.0 - age * age) - 0.08 * age);
    vec2 side_view = root + along * reach * at.y + vec2(-along.y, along.x) * section.y;
    return vec3(side_view, section.x);
}

void main() {
    v_age = sqrt((float(gl_InstanceID) + 0.5) / float(u_petals));
    v_petal = vec2(2.0 * in_uv.x - 1.0, in_uv.y);
    float angle = GOLDEN_ANGLE * float(gl_InstanceID);
    mat3 turn = mat3(cos(angle), 0.0, sin(angle), 0.0, 1.0, 0.0, -sin(angle), 0.0, cos(angle));
    vec3 here = petal(v_petal, v_age);
    vec3 across = petal(v_petal + vec2(0.02, 0.0), v_age) - here;
    vec3 along = petal(v_petal - vec2(0.0, 0.02), v_age) - here;
    v_normal = mat3(u_model) * turn * normalize(cross(along, across));
    v_position = vec3(u_model * vec4(turn * here, 1.0));
    gl_Position = u_view_projection * vec4(v_position, 1.0);
}
