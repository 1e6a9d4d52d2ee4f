#include "sim/plot.h"

#include <math.h>

enum {
    WIDTH = 520,
    LINES_HEIGHT = 240,
    LINES_LEFT = 56,
    BARS_LEFT = 112,
    RIGHT = WIDTH - 24,
    BARS_RIGHT = WIDTH - 60,
    TOP = 10,
    FOOT = 24,
    BAR = 11,
    ROW_GAP = 7,
    MOST_TICKS = 6,
    LONGEST_LABEL = 15, /* characters */
};

/* From 0 to `most`, with a tick at each step. */
struct axis {
    enum unit unit;
    double step;
    double most;
};

void plot_write_escaped(FILE *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    fputs(escaped, out);
}

/* The first of 1, 2, 5, 10, 20 and so on times `least` that is enough. */
static double round_step(double needed, double least)
{
    static const double factors[] = {2, 2.5, 2};
    for (size_t i = 0; least < needed; i++)
        least *= factors[i % COUNT_OF(factors)];
    return least;
}

static double time_step(double needed_s)
{
    static const double steps_s[] = {1,   2,   5,    10,   30,   60,    120,   300,
                                     600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    for (size_t i = 0; i < COUNT_OF(steps_s); i++)
        if (steps_s[i] >= needed_s)
            return steps_s[i];
    return round_step(needed_s, 86400);
}

static struct axis axis_up_to(enum unit unit, double most)
{
    double needed = most / MOST_TICKS;
    double step = unit == UNIT_SECONDS ? time_step(needed)
                                       : round_step(needed, unit == UNIT_FRACTION ? 0.01 : 1);
    return (struct axis){unit, step, step * fmax(ceil(most / step - 1e-6), 1)};
}

static double greatest(const struct plot *plot)
{
    double most = 0;
    for (size_t side = 0; side < plot->series_count; side++)
        for (size_t i = 0; i < plot->count; i++)
            most = fmax(most, plot->series[side][i]);
    return most;
}

static void write_text(FILE *out, double x, double y, const char *anchor, const char *text)
{
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    plot_write_escaped(out, text);
    fputs("</text>\n", out);
}

static void write_tick(FILE *out, double x, double y, const char *anchor, const struct axis *axis,
                       int tick)
{
    AUTO_BUF struct buf text = {0};
    double value = tick * axis->step;
    if (axis->unit == UNIT_FRACTION)
        buf_printf(&text, "%.0f%%", value * 100);
    else
        figures_format(&text, axis->unit == UNIT_SECONDS && tick ? UNIT_SECONDS : UNIT_COUNT,
                       value);
    write_text(out, x, y, anchor, buf_text(&text));
}

static int last_tick(const struct axis *axis)
{
    return (int)floor(axis->most / axis->step + 1e-6);
}

static void write_rule(FILE *out, double x1, double y1, double x2, double y2)
{
    fprintf(out, "<path class=\"rule\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", x1, y1, x2, y2);
}

static void begin(FILE *out, const struct plot *plot, int height)
{
    fprintf(out,
            "<figure><figcaption>%s</figcaption>\n"
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
            plot->title, WIDTH, height, plot->title);
}

static void end(FILE *out)
{
    fputs("</svg></figure>\n", out);
}

void plot_lines(FILE *out, const struct plot *plot, enum unit across, double extent)
{
    const double bottom = LINES_HEIGHT - FOOT;
    const double width = RIGHT - LINES_LEFT;
    struct axis up = axis_up_to(plot->unit, greatest(plot));
    struct axis along = axis_up_to(across, extent);
    along.most = extent;
    begin(out, plot, LINES_HEIGHT);
    for (int tick = 0; tick <= last_tick(&up); tick++) {
        double y = bottom - (bottom - TOP) * tick * up.step / up.most;
        write_rule(out, LINES_LEFT, y, RIGHT, y);
        write_tick(out, LINES_LEFT - 6, y + 4, "end", &up, tick);
    }
    for (int tick = 0; tick <= last_tick(&along); tick++) {
        double x = LINES_LEFT + width * tick * along.step / along.most;
        write_rule(out, x, bottom, x, bottom + 4);
        write_tick(out, x, bottom + 17, "middle", &along, tick);
    }
    for (size_t side = 0; side < plot->series_count; side++) {
        fprintf(out, "<polyline class=\"s%zu\" points=\"", side);
        for (size_t i = 0; i < plot->count; i++)
            fprintf(out, "%.1f,%.1f ", LINES_LEFT + width * (double)i / (double)(plot->count - 1),
                    bottom - (bottom - TOP) * plot->series[side][i] / up.most);
        fputs("\"/>\n", out);
    }
    end(out);
}

static void write_label(FILE *out, double y, const char *name)
{
    AUTO_BUF struct buf label = {0};
    buf_add_text(&label, name);
    if (g_utf8_strlen(name, -1) > LONGEST_LABEL) {
        buf_truncate(&label, (size_t)(g_utf8_offset_to_pointer(name, LONGEST_LABEL - 1) - name));
        buf_add_text(&label, "\u2026");
    }
    write_text(out, BARS_LEFT - 6, y, "end", buf_text(&label));
}

static void write_bar(FILE *out, const struct plot *plot, size_t side, size_t row, double y,
                      double scale)
{
    double value = plot->series[side][row];
    fprintf(out, "<rect class=\"s%zu\" x=\"%d\" y=\"%.1f\" width=\"%.1f\" height=\"%d\"/>\n", side,
            BARS_LEFT, y, value * scale, BAR - 1);
    AUTO_BUF struct buf text = {0};
    figures_format(&text, plot->unit, value);
    fprintf(out, "<text class=\"value\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
            BARS_LEFT + value * scale + 4, y + BAR - 2, buf_text(&text));
}

void plot_bars(FILE *out, const struct plot *plot, const char *const *names)
{
    int bars = BAR * (int)plot->series_count;
    int bottom = TOP + (int)plot->count * (bars + ROW_GAP);
    double most = greatest(plot);
    double scale = most > 0 ? (BARS_RIGHT - BARS_LEFT) / most : 0;
    begin(out, plot, bottom);
    write_rule(out, BARS_LEFT, TOP - 4, BARS_LEFT, bottom - 4);
    for (size_t row = 0; row < plot->count; row++) {
        double y = TOP + (double)row * (bars + ROW_GAP);
        write_label(out, y + bars / 2.0 + 3, names[row]);
        for (size_t side = 0; side < plot->series_count; side++)
            write_bar(out, plot, side, row, y + (double)side * BAR, scale);
    }
    end(out);
}
