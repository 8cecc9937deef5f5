#include "plots/gnuplot.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

extern char **environ;

const char *const wc_plot_colours[WC_PLOT_COLOURS] = {"#0072B2", "#E69F00", "#009E73", "#D55E00",
                                                      "#56B4E9", "#CC79A7", "#000000", "#F0E442"};

static bool ends_in(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

wc_status wc_gnuplot_begin(wc_text *script, const char *path, int width_px, int height_px, wc_error *err)
{
    /* noenhanced keeps _ ^ @ & { } in users' names from being read as markup. */
    if (ends_in(path, ".svg") || ends_in(path, ".gp"))
        wc_text_printf(
            script,
            "set terminal svg size %d,%d dynamic noenhanced font 'sans-serif,13' background 'white'\n",
            width_px, height_px);
    else if (ends_in(path, ".png"))
        wc_text_printf(script, "set terminal pngcairo size %d,%d noenhanced font 'sans,11'\n", width_px,
                       height_px);
    else if (ends_in(path, ".pdf"))
        wc_text_printf(script, "set terminal pdfcairo size %gin,%gin noenhanced font 'sans,13'\n",
                       width_px / 96.0, height_px / 96.0);
    else
        return wc_fail(err, WC_ERR_INPUT,
                       "the plot '%s' must end in .svg, .png or .pdf, or .gp for the gnuplot script", path);
    wc_text_printf(script, "set encoding utf8\nset border 3 linecolor '#555555'\nset tics nomirror out\n"
                           "set grid linetype 1 linecolor '#e4e4e4'\n");
    for (int i = 0; i < WC_PLOT_COLOURS; i++)
        wc_text_printf(script, "set linetype %d linecolor '%s'\n", i + 1, wc_plot_colours[i]);
    wc_text_printf(script, "set linetype cycle %d\n", WC_PLOT_COLOURS);
    return WC_OK;
}

void wc_gnuplot_quote(wc_text *script, const char *text)
{
    /* Single quotes stop backticks, macros and escapes; only a line break could end them. */
    wc_text_append(script, "'", 1);
    for (; *text; text++)
        wc_text_append(script,
                       *text == '\''                 ? "''"
                       : (unsigned char)*text < 0x20 ? " "
                                                     : text,
                       *text == '\'' ? 2 : 1);
    wc_text_append(script, "'", 1);
}

/* Returns 0, the errno of a failed start, or -1 if gnuplot failed. */
static int run_gnuplot(FILE *input, FILE *output)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return ENOMEM;
    posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    char program[] = "gnuplot", plain[] = "--default-settings";
    pid_t child;
    int result = posix_spawnp(&child, program, &actions, NULL, (char *[]){program, plain, NULL}, environ),
        status = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (result == 0 && (waitpid(child, &status, 0) != child || status != 0))
        result = -1;
    return result;
}

/* gnuplot ignores a failed write, so its output is copied by code that does not. */
static wc_status copy_figure(FILE *figure, const char *path, wc_error *err)
{
    wc_text content = {0};
    char block[1 << 16];
    rewind(figure);
    for (size_t length; (length = fread(block, 1, sizeof block, figure)) > 0;)
        wc_text_append(&content, block, length);
    const wc_status status = wc_file_replace(path, &content, err);
    wc_text_free(&content);
    return status;
}

wc_status wc_gnuplot_render(const wc_text *script, const char *path, const wc_reporter *reporter,
                            wc_error *err)
{
    if (script->failed || ends_in(path, ".gp"))
        return wc_file_replace(path, script, err);
    FILE *input = tmpfile(), *figure = tmpfile();
    const bool is_ready =
        input && figure && fputs(wc_text_string(script), input) >= 0 && fseek(input, 0, SEEK_SET) == 0;
    const int result = is_ready ? run_gnuplot(input, figure) : errno;
    wc_status status = WC_OK;
    if (is_ready && result == ENOENT)
        wc_report(reporter, WC_NOTE,
                  "%s is not drawn, because gnuplot is missing: install it (apt install gnuplot-nox)", path);
    else if (!is_ready || result != 0)
        status = wc_fail(err, WC_ERR_SYSTEM, "%s: cannot draw: %s", path,
                         result > 0 ? strerror(result) : "gnuplot failed");
    else
        status = copy_figure(figure, path, err);
    if (input)
        fclose(input);
    if (figure)
        fclose(figure);
    return status;
}
