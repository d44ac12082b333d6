#include "engine/pmu/expression.h"

#include <ctype.h>
#include <math.h>

struct evaluator {
    const char *text, *at;
    operand_lookup *lookup;
    void *context;
    int depth;
    const char *fault, *fault_at; /* the first */
};

/* From the loosest binding to the tightest. */
static const char *const operator_levels[] = {"|", "^", "&", "<>", "+-", "*/%"};

static double set_fault(struct evaluator *evaluator, const char *fault)
{
    if (!evaluator->fault) {
        evaluator->fault = fault;
        evaluator->fault_at = evaluator->at;
    }
    evaluator->at += strlen(evaluator->at);
    return NAN;
}

static char peek(struct evaluator *evaluator)
{
    while (isspace((unsigned char)*evaluator->at))
        evaluator->at++;
    return *evaluator->at;
}

static bool take(struct evaluator *evaluator, char letter)
{
    bool is_next = peek(evaluator) == letter;
    evaluator->at += is_next;
    return is_next;
}

static void expect(struct evaluator *evaluator, char letter)
{
    if (!take(evaluator, letter))
        set_fault(evaluator, letter == ',' ? "a ',' is missing" : "a ')' is missing");
}

static bool is_name_letter(char letter)
{
    return letter && (isalnum((unsigned char)letter) || strchr("_.:@?\\#", letter));
}

static bool take_keyword(struct evaluator *evaluator, const char *keyword)
{
    bool is_next = peek(evaluator) && starts_with(evaluator->at, keyword) &&
                   !is_name_letter(evaluator->at[strlen(keyword)]);
    evaluator->at += is_next ? strlen(keyword) : 0;
    return is_next;
}

static double take_operand(struct evaluator *evaluator, enum operand_kind kind)
{
    char name[EVENT_NAME_SIZE];
    size_t length = 0;
    for (peek(evaluator); is_name_letter(*evaluator->at); evaluator->at++) {
        bool is_escaped = *evaluator->at == '\\' && evaluator->at[1];
        evaluator->at += is_escaped;
        if (length == sizeof(name) - 1)
            return set_fault(evaluator, "this name is too long");
        name[length++] = (char)(*evaluator->at == '@' && !is_escaped ? '/' : *evaluator->at);
    }
    name[length] = '\0';
    return length ? evaluator->lookup(evaluator->context, kind, name)
                  : set_fault(evaluator, "a number or a name belongs here");
}

static double combine(char operation, double left, double right)
{
    if (isnan(left) || isnan(right) || (right == 0 && strchr("/%", operation)))
        return NAN;
    switch (operation) {
    case '|':
        return left != 0 || right != 0;
    case '^':
        return (left != 0) != (right != 0);
    case '&':
        return left != 0 && right != 0;
    case '<':
        return left < right;
    case '>':
        return left > right;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return left / right;
    case '%':
        return fmod(left, right);
    default:
        return operation == 'm' ? MIN(left, right) : MAX(left, right);
    }
}

static double take_condition(struct evaluator *evaluator);

static bool take_call(struct evaluator *evaluator, double *value)
{
    static const struct function {
        const char *name;
        char operation; /* on two arguments; or 0 for one that is a name */
        enum operand_kind kind;
    } functions[] = {{"min", 'm', 0},
                     {"max", 'M', 0},
                     {"d_ratio", '/', 0},
                     {"has_event", 0, OPERAND_HAS_EVENT},
                     {"source_count", 0, OPERAND_SOURCE_COUNT},
                     {"strcmp_cpuid_str", 0, OPERAND_IS_CPU}};
    slice_each (function, functions, COUNT_OF(functions)) {
        if (!take_keyword(evaluator, function->name))
            continue;
        if (!take(evaluator, '('))
            set_fault(evaluator, "a '(' is missing");
        *value = function->operation ? take_condition(evaluator)
                                     : take_operand(evaluator, function->kind);
        if (function->operation) {
            expect(evaluator, ',');
            *value = combine(function->operation, *value, take_condition(evaluator));
        }
        expect(evaluator, ')');
        return true;
    }
    return false;
}

static double take_factor(struct evaluator *evaluator)
{
    double sign = 1, value;
    while (take(evaluator, '-'))
        sign = -sign;
    if (take(evaluator, '(')) {
        value = take_condition(evaluator);
        expect(evaluator, ')');
    } else if (isdigit((unsigned char)*evaluator->at) ||
               (*evaluator->at == '.' && isdigit((unsigned char)evaluator->at[1]))) {
        char *end;
        value = strtod(evaluator->at, &end);
        evaluator->at = end;
    } else if (!take_call(evaluator, &value)) {
        value = take_operand(evaluator, OPERAND_VALUE);
    }
    return sign * value;
}

static double take_level(struct evaluator *evaluator, size_t level)
{
    if (level == COUNT_OF(operator_levels))
        return take_factor(evaluator);
    double value = take_level(evaluator, level + 1);
    while (peek(evaluator) && strchr(operator_levels[level], *evaluator->at)) {
        char operation = *evaluator->at++;
        value = combine(operation, value, take_level(evaluator, level + 1));
    }
    return value;
}

static double take_condition(struct evaluator *evaluator)
{
    if (evaluator->depth == MAX_EXPRESSION_DEPTH)
        return set_fault(evaluator, "it is nested too deeply");
    evaluator->depth++;
    double value = take_level(evaluator, 0);
    if (take_keyword(evaluator, "if")) {
        double condition = take_level(evaluator, 0);
        if (!take_keyword(evaluator, "else"))
            set_fault(evaluator, "'else' is missing");
        double otherwise = take_condition(evaluator);
        value = isnan(condition) ? NAN : condition != 0 ? value : otherwise;
    }
    evaluator->depth--;
    return value;
}

bool expression_evaluate(const char *text, operand_lookup *lookup, void *context, double *value,
                         struct syntax_error *error)
{
    struct evaluator evaluator = {text, text, lookup, context, 0, NULL, NULL};
    if (strlen(text) > MAX_EXPRESSION_LENGTH)
        set_fault(&evaluator, "it is too long");
    *value = take_condition(&evaluator);
    if (peek(&evaluator))
        set_fault(&evaluator, "an operator belongs here");
    if (evaluator.fault || isinf(*value))
        *value = NAN;
    if (!evaluator.fault)
        return true;
    error->offset = (size_t)(evaluator.fault_at - text);
    return fail(&error->error, "%s", evaluator.fault);
}
