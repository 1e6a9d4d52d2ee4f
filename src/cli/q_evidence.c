#include "cli/q_evidence.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "dialect/pbs/request.h"
#include "dialect/sge/options.h"

/* Whether `list`, whose words each have a blank on either side, has the first `length` bytes. */
static bool lists(const char *list, const char *word, size_t length)
{
    for (const char *at = list; length && (at = memmem(at, strlen(at), word, length)); at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool is_among(const char *list, const char *word)
{
    return lists(list, word, strlen(word));
}

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

/* The first sign stands, where two disagree. */
static void narrow(struct q_evidence *evidence, unsigned dialects)
{
    if (evidence->dialects & dialects)
        evidence->dialects &= dialects;
}

static bool is_settled(const struct q_evidence *evidence)
{
    return evidence->dialects == Q_GRID_ENGINE || !(evidence->dialects & Q_GRID_ENGINE);
}

static unsigned of_resources(const char *list, struct q_evidence *evidence)
{
    static const char of_pbs[] =
        " nodes select place walltime procs ncpus pmem pvmem cput feature mppwidth wd ";
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        size_t length = strcspn(at, "=,");
        if (lists(of_pbs, at, length))
            return Q_PBS;
        evidence->has_bare_resource |= at[length] != '=';
        if (text_starts_with(at, "h_") || text_starts_with(at, "s_") ||
            lists(" mem_free virtual_free vf slots hostname ", at, length))
            return Q_GRID_ENGINE;
    }
    return Q_ANY;
}

static unsigned of_choice(const char *value, const char *of_pbs, const char *of_grid_engine)
{
    if (is_among(of_grid_engine, value))
        return Q_GRID_ENGINE;
    return is_among(of_pbs, value) ? Q_PBS : Q_ANY;
}

/* Of an option that both kinds of qsub have. A value that is wrong for both shows nothing, so that
 * the error comes in the words that the user knows. */
static unsigned of_value(char letter, const char *value, struct q_evidence *evidence)
{
    switch (letter) {
    case 'b':
        return of_choice(value, "", " y yes n no ");
    case 'R':
        return of_choice(value, " o e oe eo ", " y yes n no ");
    case 'j':
        return of_choice(value, " oe eo ", " y yes no ");
    case 'l':
        return of_resources(value, evidence);
    case 'm':
        return strchr(value, 's') ? Q_GRID_ENGINE : Q_ANY;
    case 't':
        return strpbrk(value, ",%") ? Q_PBS : Q_ANY;
    case 'w':
        return strchr(value, '/') ? Q_PBS : of_choice(value, " . ", " e w n p v ");
    case 'i':
        return isdigit((unsigned char)*value) ? Q_ANY : Q_GRID_ENGINE;
    default:
        return Q_ANY;
    }
}

/* "12.server" and "12[]" are PBS's, and "12.3" or a name is Grid Engine's. */
static unsigned of_job(const char *word)
{
    const char *rest = word + strspn(word, "0123456789");
    if (rest == word)
        return strcasecmp(word, "all") == 0 ? Q_ANY : Q_GRID_ENGINE;
    if (!*rest)
        return Q_ANY;
    return *rest == '[' || (*rest == '.' && !isdigit((unsigned char)rest[1])) ? Q_PBS
                                                                              : Q_GRID_ENGINE;
}

static bool is_letter_of_grid_engine(char letter)
{
    return sge_has_option((char[]){letter, '\0'});
}

/* Whether the word is a bundle of PBS's switches, one of which Grid Engine lacks. */
static bool has_switch_of_pbs(const char *word)
{
    bool has_own = false;
    while (*++word) {
        const struct pbs_name *option = pbs_find_letter(*word);
        if (!option || option->value)
            return false;
        has_own |= !is_letter_of_grid_engine(*word);
    }
    return has_own;
}

/* Leaves *words at the first operand, unless the dialect is settled before that. */
static struct q_evidence of_job_options(char *const **words, bool hold_has_value)
{
    struct q_evidence evidence = {Q_ANY};
    for (; **words && ***words == '-' && (**words)[1] && !is_settled(&evidence); ++*words) {
        const char *word = **words;
        const char *value = (*words)[1];
        const struct pbs_name *of_pbs = pbs_find_letter(word[1]);
        bool takes_value = of_pbs && of_pbs->value;
        if ((word[2] || !of_pbs) && sge_has_option(word + 1))
            narrow(&evidence, Q_GRID_ENGINE);
        else if (hold_has_value && strcmp(word, "-h") == 0 && value)
            ++*words;
        else if (is_among(" --help --version ", word))
            evidence.asks_for_help = true;
        else if (strcmp(word, "--") == 0 || has_switch_of_pbs(word) ||
                 (takes_value && !is_letter_of_grid_engine(word[1])))
            narrow(&evidence, Q_PBS);
        else if (takes_value && (word[2] || (value && ++*words)))
            narrow(&evidence, of_value(word[1], word[2] ? word + 2 : value, &evidence));
    }
    return evidence;
}

struct q_evidence q_evidence_of_qsub(char *const *words)
{
    struct q_evidence evidence = of_job_options(&words, false);
    evidence.operand = *words;
    return evidence;
}

struct q_evidence q_evidence_of_qalter(char *const *words)
{
    struct q_evidence evidence = of_job_options(&words, true);
    if (*words && **words != '-')
        narrow(&evidence, of_job(*words));
    if (evidence.has_bare_resource)
        narrow(&evidence, Q_GRID_ENGINE);
    return evidence;
}

struct q_evidence q_evidence_of_qstat(char *const *words)
{
    static const char of_grid_engine[] =
        " -cb -explain -ext -g -help -j -l -ncb -ne -pe -pri -qs -U -urg -xml ";
    struct q_evidence evidence = {Q_ANY};
    for (; *words; words++) {
        const char *word = *words;
        const char *next = words[1] && *words[1] != '-' ? words[1] : NULL;
        if (is_among(of_grid_engine, word) || (strcmp(word, "-F") == 0 && !next) ||
            (strcmp(word, "-s") == 0 && next && !next[strspn(next, "prszhuodja")]))
            narrow(&evidence, Q_GRID_ENGINE);
        else if (strcmp(word, "-F") == 0 && next && ++words)
            narrow(&evidence, strcasecmp(next, "json") == 0 || strcasecmp(next, "dsv") == 0
                                  ? Q_PRO
                                  : Q_GRID_ENGINE);
        else if (is_among(" -q -u ", word) && next && ++words)
            narrow(&evidence, strchr(next, '*') ? Q_GRID_ENGINE : Q_ANY);
        else if (*word == '-' && word[1] != '-' &&
                 is_one_of(word[1 + strspn(word + 1, "1aefinrstwx")], "EFHJpT"))
            narrow(&evidence, Q_PRO);
        else if (!is_among(" -f -F -r -t --help --version ", word))
            narrow(&evidence, Q_PBS);
    }
    return evidence;
}

struct q_evidence q_evidence_of_qdel(char *const *words)
{
    struct q_evidence evidence = {Q_ANY};
    /* Ids that were cut from a listing come with the words of its header, which are no names. */
    for (char *const *word = words; *word; word++)
        if (of_job(*word) == Q_PBS)
            narrow(&evidence, Q_PBS);
    for (; *words; words++) {
        if (is_among(" -f -u -help ", *words))
            narrow(&evidence, Q_GRID_ENGINE);
        else if (is_among(" -h -t ", *words) && words[1])
            words++;
        else if (**words != '-')
            narrow(&evidence, of_job(*words));
        else if (!is_among(" --help --version ", *words))
            narrow(&evidence, Q_PBS);
    }
    return evidence;
}
